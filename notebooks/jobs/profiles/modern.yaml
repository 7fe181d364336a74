# Beyond the papers. docs/profiles.md explains the keys.

resources: {mem_mb: 6000}

publish:
  caltech101-best: modern-caltech101-record_rbm
  mnist-best: modern-mnist-record_rbm

shared:
  - &plain
    updates: 5000
    batch_size: 128
    optimiser: sgd
    rate: 0.01
    schedule: plateau
    momentum: 0
    weight_decay: 0
    gradient: plain
    sampler: {name: pcd, steps: 1, chains: 128}
    mean_field_sweeps: 30
    mean_field_start: upward
  - &chosen  # higher_rate, below
    <<: *plain
    rate: 0.3
    weight_decay: 0.0001
    gradient: centred
    sampler: {name: pcd, steps: 3, chains: 128}
  - &filters  # for convolutions, whose few weights take a far higher rate
    <<: *chosen
    rate: 0.7
    batch_size: 64
    sampler: {name: pcd, steps: 3, chains: 64}

modern:
  # One ingredient at a time, on validation images.
  - job: modern-ingredients
    dataset: mnist
    scored_on: valid
    sample_steps: 1000
    ais: {chains: 64, steps: [4000, 16000], spacing: late}
    models:
      plain: {hidden: [400, 100], training: *plain}
      high_rate: {after: plain, training: {rate: 0.1}}
      centred: {after: high_rate, training: {gradient: centred}}
      more_sweeps: {after: centred, training: {sampler: {name: pcd, steps: 3, chains: 128}}}
      decay: {after: more_sweeps, training: {weight_decay: 0.0001}}
      higher_rate: {after: decay, training: {rate: 0.3}}
      momentum: {after: decay, training: {rate: 0.03, momentum: 0.9}}
      adam: {after: decay, training: {optimiser: adam, rate: 0.003}}
      averaged: {after: decay, training: {schedule: constant, averaging: 0.2}}
      both: {after: higher_rate, training: {schedule: constant, averaging: 0.2}}
      more_chains: {after: higher_rate, training: {sampler: {name: pcd, steps: 3, chains: 512}}}
      two_stage:
        after: higher_rate
        stage_one: {<<: *plain, rate: 0.1, gradient: enhanced, sampler: {name: cd, steps: 1}}
        stage_two: {<<: *plain, rate: 0.1, gradient: enhanced}
      no_top_layer: {after: higher_rate, hidden: [400]}
      wider: {after: higher_rate, hidden: [1000, 100]}
      deep_and_wide: {after: higher_rate, hidden: [500, 1000]}
      convolutional:
        {after: no_top_layer, hidden: [48f8s2], start: {unit_bias: true}, training: {rate: 1}}

  # The bound against training time, on the images that Cho et al. train and test on.
  - &timed
    job: modern-timed
    dataset: mnist
    trained_on: train+valid
    sample_steps: 1000
    ais: {chains: 64, steps: [4000, 16000], spacing: late}
    models:
      timed_600: {hidden: [400, 100], training: {<<: *chosen, updates: 600}}
      timed_1250: {after: timed_600, training: {updates: 1250}}
      timed_2500: {after: timed_600, training: {updates: 2500}}
  - <<: *timed
    ais: {chains: 64, steps: [16000, 64000], spacing: late}
    checks: {images: 50, chains: 4, steps: 16000, draws: 100}
    models:
      timed_5000: {hidden: [400, 100], training: *chosen}

  # The records. docs/profiles.md has the search that led to them.
  - &record
    dataset: caltech101
    sample_steps: 10000
    ais: {chains: 32, steps: [32000, 96000], spacing: late}
    checks: {images: 32, chains: 2, steps: 32000, draws: 100}
    models:
      record_rbm:
        hidden: [48f6s2]
        start: {unit_bias: true}
        training: {<<: *filters, updates: 80000}
      record_dbm:
        grown_from: record_rbm
        hidden: [48f6s2, 100]
        start: {scale: 0.01}
        training: {<<: *filters, updates: 2500, rate: 0.5, dense_share: 0.05, mean_field_sweeps: 3}
        ais: {chains: 16, steps: 32000, spacing: late}
        checks: {images: 32, chains: 1, steps: 32000, draws: 100}
  - <<: *record
    dataset: mnist
    models:
      record_rbm: &digits
        hidden: [256f12s4]
        start: {unit_bias: true}
        training: {<<: *filters, updates: 150000, weight_decay: 0.00003}
      record_dbm:
        grown_from: record_rbm
        hidden: [256f12s4, 100]
        training: {<<: *filters, updates: 24000, rate: 0.5, dense_share: 0.1, mean_field_sweeps: 5}
        ais: {chains: 32, steps: 32000, spacing: late}
  - <<: *record
    dataset: mnist
    binarize: sample
    suffix: -sampled
    models:
      record_rbm: *digits
      record_dbm:
        grown_from: record_rbm
        hidden: [256f12s4, 128]
        training:
          {<<: *filters, updates: 16000, rate: 0.4, dense_share: 0.15, mean_field_sweeps: 5,
           weight_decay: 0.00001}
        ais: {chains: 16, steps: 24000, spacing: late}
        checks: {images: 32, chains: 1, steps: 24000, draws: 100}

hu:
  # The convolutional DRBN of `reduced`, finetuned with drawn hidden states and a higher rate.
  - dataset: mnist
    binarize: sample
    recipe: modern
    n_labels: [600, 3000, 6000]
    draws: 10
    sample_steps: 10000
    models:
      conv_drbn:
        kind: drbn
        hidden: [64f12s2, 128f5s2, 512]
        start: {scale: [0.01, 0.03], bias: -2}
        training:
          {updates: 15000, batch_size: 100, optimiser: sgd, rate: 0.2, schedule: plateau, momentum: 0,
           weight_decay: 0, gradient: plain, sampler: {name: pcd, steps: 5, chains: 100}}
        few_labels:
          {softmax_updates: 1500, softmax_rate: 0.003, finetune_updates: 600, finetune_rate: 0.003,
           finetune_sampled: true}
