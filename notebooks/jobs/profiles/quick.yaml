# Every kind of job, with small models that learn in seconds. Nothing here is comparable with the
# papers. docs/profiles.md explains the keys.

optional_datasets: [caltech101, horses]

publish:
  mnist-dbm: cho-mnist5k-L2s-sdae_rbm-seed0
  mnist-drbn: hu-mnist5k-drbn_3layer
  mnist-rbm: hu-mnist5k-rbm
  mnist-conv-drbn: hu-mnist5k-conv_drbn
  caltech101-dbm: cho-caltech101-small-sdae_rbm-seed0
  horses-drbn: hu-horses-drbn_2layer
  horses-conv-drbn: hu-horses-conv_drbn
  horses-shapebm: hu-horses-shapebm

shared:
  - &sgd {batch_size: 64, optimiser: sgd, schedule: plateau, momentum: 0, weight_decay: 0}
  - &cast {name: cast, chains: 32, temperatures: 21, hottest: 0.9, gamma: 10, lag: 50}
  - &dbm
    <<: *sgd
    gradient: plain
    sampler: {<<: *cast, steps: 2}
    mean_field_sweeps: 10
    mean_field_start: upward
  - &cho
    phases:
      sdae: &sdae
        {<<: *sgd, rate: 0.1, masking: 0.2, dropout: 0.1, sparsity: 0.1, sparsity_cost: 0.01}
      dbn: {<<: *sgd, rate: 0.1, gradient: enhanced, sampler: {name: cd, steps: 1}}
      sh: {<<: *sgd, rate: 0.05, gradient: plain, sampler: {name: cd, steps: 1}}
      stage2: &stage2 {<<: *sgd, rate: 0.1, gradient: enhanced, sampler: {<<: *cast, steps: 1}}
      stage2_after_sh: {<<: *sgd, rate: 0.03, gradient: plain, sampler: {<<: *cast, steps: 1}}
      finetuning: {<<: *dbm, rate: 0.01}
      unpretrained: {<<: *dbm, rate: 0.02, length: 2}
      centred: {<<: *dbm, rate: 0.1, length: 2, gradient: centred}
    architectures: {small: [100, 25]}
    updates: 600
    ais: {chains: 32, steps: 1000}
    sample_steps: 500
  - &pcd {<<: *sgd, batch_size: 50, gradient: plain, sampler: {name: pcd, steps: 2, chains: 50}}
  - &frozen {softmax_updates: 600, softmax_rate: 0.01}
  - &finetuned {<<: *frozen, finetune_updates: 100, finetune_rate: 0.0003}
  - &dense
    kind: drbn
    training: {<<: *pcd, rate: 0.1, updates: 2000}
    few_labels: *frozen
    paper_updates: 15000
  - &conv
    <<: *dense
    start: {scale: [0.01, 0.03], bias: -2}
    training: {<<: *pcd, rate: 0.2, updates: 800}
  - &horse {<<: *pcd, rate: 0.05, updates: 800}
  - &horses
    dataset: horses
    sample_steps: 300
    models:
      drbn_2layer: {kind: drbn, hidden: [100, 100], training: *horse, paper_updates: 2000}
      conv_drbn:
        <<: *conv
        hidden: [16f12s4, 32f4s2, 100]
        few_labels: null
        paper_updates: 5000
      shapebm:
        kind: shapebm
        hidden: [50f18s14, 25]
        start: {pixel_bias: true}
        pretraining: {<<: *horse, rate: 0.1}
        training: {<<: *dbm, rate: 0.03, updates: 400, sampler: {name: pcd, steps: 2, chains: 50}}
        paper_updates: 2000

cho:
  # One DBM at the paper's smallest size, to look at. On 4,000 images it needs weight decay.
  - job: cho-digits-L2s
    dataset: mnist5k
    architectures: {L2s: [400, 100]}
    methods: [sdae_rbm]
    phases:
      sdae: {<<: *sdae, sparsity_cost: 0.2, length: 0.4}
      stage2: {<<: *stage2, rate: 0.05, weight_decay: 0.005, length: 0.24}
      finetuning:
        <<: *dbm
        rate: 0.05
        schedule: linear
        weight_decay: 0.005
        sampler: {<<: *cast, steps: 2, chains: 64}
    updates: 2500
    paper_updates: 93800
    ais: {chains: 64, steps: 2500}
    sample_steps: 1000
  - {<<: *cho, job: cho-digits, dataset: mnist5k, paper_updates: 93800}
  - {<<: *cho, job: cho-caltech101, dataset: caltech101, paper_updates: 66000}

hu:
  - &digits
    job: hu-digits
    dataset: mnist5k
    binarize: sample
    n_labels: [600, 3000]
    draws: 2
    sample_steps: 1000
    models:
      plain_fc: {kind: classifier, hidden: [], few_labels: *frozen, paper_updates: 6000}
      plain_mlp:
        kind: classifier
        hidden: [100]
        start: {scale: fan}
        few_labels: {softmax_updates: 0, finetune_updates: 500, finetune_rate: 0.003}
        paper_updates: 5000
      rbm: {<<: *dense, kind: rbm, hidden: [200], ais: {chains: 32, steps: 2000}}
      drbn_2layer: {<<: *dense, hidden: [200, 200]}
      drbn_3layer: {<<: *dense, hidden: [200, 200, 300], few_labels: *finetuned}
  - <<: *digits
    job: hu-digits-conv
    sample_steps: 200
    models:
      conv_drbn: {<<: *conv, hidden: [24f12s4, 48f3s1, 128], few_labels: *finetuned}
      conv_rbm: {<<: *conv, kind: rbm, hidden: [24f12s4], start: {}}
      conv_drbn_small_filters: {<<: *conv, hidden: [8f5s3, 48f4s2, 128]}
      conv_drbn_stride1: {<<: *conv, hidden: [4f12s1, 48f7s5, 128]}
      conv_drbn_no_dense: {<<: *conv, hidden: [24f12s4, 48f3s1]}
  - {<<: *horses, job: hu-horses, trained_on: all}
  - {<<: *horses, job: hu-horses, suffix: -heldout}

modern:
  - job: modern-digits
    dataset: mnist5k
    sample_steps: 300
    ais: {chains: 32, steps: 1000, spacing: late}
    checks: {images: 16, chains: 2, steps: 1000, draws: 20}
    models:
      rbm:
        hidden: [100]
        training: {<<: *pcd, gradient: centred, rate: 0.1, weight_decay: 0.001, updates: 1000}
      dbm: {after: rbm, hidden: [100, 25]}
      grown: {after: dbm, grown_from: rbm, training: {updates: 300}}
