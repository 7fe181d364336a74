# Beyond the papers. docs/profiles.md explains the keys.

resources: {mem_mb: 6000}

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
  - &large
    <<: *chosen
    updates: 15000
    batch_size: 256
    rate: 0.1
    sampler: {name: pcd, steps: 10, chains: 256}
    mean_field_sweeps: 10
  - &large_rbm {<<: *large, optimiser: adam, rate: 0.002, schedule: linear}
  - &joint
    updates: 20000
    batch_size: 100
    optimiser: sgd
    rate: 0.05
    schedule: plateau
    momentum: 0
    weight_decay: 0.0001
    gradient: plain
    sampler: {name: pcd, steps: 5, chains: 100}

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
      convolutional: {after: higher_rate, hidden: [24f8s2, 100], start: {pixel_bias: true}}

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

  # The search for the records, on validation images. From here on, a GPU is needed in practice.
  - &search
    dataset: mnist
    scored_on: valid
    sample_steps: 1000
    ais: {chains: 128, steps: 20000, spacing: late}
    models:
      rbm: {hidden: [2000], training: *large_rbm}
      rbm_less_decay: {after: rbm, training: {weight_decay: 0.00002}}
      rbm_sgd: {after: rbm, training: {optimiser: sgd, rate: 0.1, schedule: plateau}}
      rbm_more_sweeps: {after: rbm, training: {sampler: {name: pcd, steps: 30, chains: 256}}}
      dbm: {hidden: [1000, 500], training: *large}
      dbm_wide_top: {after: dbm, hidden: [500, 1000]}
      dbm_conv: {after: dbm, hidden: [32f8s2, 500], start: {pixel_bias: true}}
  - <<: *search
    binarize: sample
    suffix: -sampled
    models:
      rbm: {hidden: [2000], training: *large_rbm}
      rbm_less_decay: {after: rbm, training: {weight_decay: 0.00002}}
      dbm: {hidden: [1000, 500], training: *large}
      dbm_wide_top: {after: dbm, hidden: [500, 1000]}
  - <<: *search
    dataset: caltech101
    ais: {chains: 128, steps: 40000, spacing: late}
    models:
      rbm: {hidden: [2000], training: &silhouettes {<<: *large, rate: 0.03, weight_decay: 0.001}}
      rbm_more_decay: {after: rbm, training: {weight_decay: 0.003}}
      rbm_shorter: {after: rbm, training: {updates: 5000}}
      rbm_more_sweeps: {after: rbm, training: {sampler: {name: pcd, steps: 30, chains: 256}}}
      rbm_conv:
        after: rbm
        hidden: [64f6s2]
        start: {pixel_bias: true}
        training: {rate: 0.1, weight_decay: 0.0001}
      dbm: {hidden: [2000, 200], training: *silhouettes}
      dbm_conv: {after: dbm, hidden: [32f6s2, 500], start: {pixel_bias: true}}

hu:
  # The DRBN's features, on validation images.
  - &features
    dataset: mnist
    binarize: sample
    recipe: modern
    scored_on: valid
    n_labels: [600, 3000, 6000]
    draws: 4
    sample_steps: 1000
    models:
      drbn_wide: &drbn
        kind: drbn
        hidden: [1000, 2000]
        training: *joint
        few_labels: {softmax_updates: 6000, softmax_rate: 0.001}
      drbn_centred: {<<: *drbn, training: {<<: *joint, gradient: centred}}
      conv_drbn_wide: &conv_drbn
        <<: *drbn
        hidden: [64f6s2, 128f6s2, 2000]
        start: {scale: [0.01, 0.03], bias: -2}
        training: {<<: *joint, rate: 0.1}
