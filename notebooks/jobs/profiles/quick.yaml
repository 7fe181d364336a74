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
      sdae: {<<: *sgd, rate: 0.1, masking: 0.2, dropout: 0.1, sparsity: 0.1, sparsity_cost: 0.01}
      dbn: {<<: *sgd, rate: 0.1, gradient: enhanced, sampler: {name: cd, steps: 1}}
      sh: {<<: *sgd, rate: 0.05, gradient: plain, sampler: {name: cd, steps: 1}}
      stage2: {<<: *sgd, rate: 0.1, gradient: enhanced, sampler: {<<: *cast, steps: 1}}
      stage2_after_sh: {<<: *sgd, rate: 0.03, gradient: plain, sampler: {<<: *cast, steps: 1}}
      finetuning: {<<: *dbm, rate: 0.01}
      unpretrained: {<<: *dbm, rate: 0.02, length: 2}
      centred: {<<: *dbm, rate: 0.02, length: 2, gradient: centred}
    architectures: {small: [100, 25]}
    updates: 600
    ais: {chains: 32, steps: 1000}
    sample_steps: 500
  - &pcd {<<: *sgd, batch_size: 50, gradient: plain, sampler: {name: pcd, steps: 2, chains: 50}}
  - &dense {<<: *pcd, rate: 0.1, updates: 2500}
  - &conv {<<: *pcd, rate: 0.15, updates: 1500}
  - &brief {<<: *conv, updates: 500}
  - &off_at_first {scale: [0.01, 0.03], bias: -2}
  - &frozen {softmax_updates: 600, softmax_rate: 0.01}
  - &finetuned {<<: *frozen, finetune_updates: 100, finetune_rate: 0.0003}
  - &horse {<<: *pcd, rate: 0.05, updates: 1000}
  - &horses
    dataset: horses
    sample_steps: 500
    paper_fraction: 0.1
    models:
      drbn_2layer: {kind: drbn, hidden: [100, 100], training: *horse}
      conv_drbn:
        kind: drbn
        hidden: [16f12s4, 32f4s2, 100]
        start: *off_at_first
        training: {<<: *horse, rate: 0.15}
      shapebm:
        kind: shapebm
        hidden: [50f18s14, 25]
        start: {pixel_bias: true}
        pretraining: {<<: *horse, updates: 600}
        training: {<<: *dbm, rate: 0.01, updates: 400, sampler: {name: pcd, steps: 2, chains: 50}}

cho:
  - <<: *cho
    job: cho-digits-L2s
    dataset: mnist5k
    paper_updates: 93800
    architectures: {L2s: [400, 100]}
    methods: [sdae_rbm]
    updates: 3000
    ais: {chains: 64, steps: 4000}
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
    paper_fraction: 0.1
    models:
      plain_fc: {kind: classifier, hidden: [], few_labels: *frozen}
      plain_mlp:
        kind: classifier
        hidden: [100]
        start: {scale: fan}
        few_labels: {softmax_updates: 0, finetune_updates: 500, finetune_rate: 0.003}
      rbm:
        kind: rbm
        hidden: [200]
        training: {<<: *dense, rate: 0.05}
        few_labels: *frozen
        ais: {chains: 32, steps: 2000}
      drbn_2layer: {kind: drbn, hidden: [200, 200], training: *dense, few_labels: *frozen}
      drbn_3layer: {kind: drbn, hidden: [200, 200, 300], training: *dense, few_labels: *finetuned}
  - <<: *digits
    job: hu-digits-conv
    sample_steps: 300
    models:
      conv_drbn:
        kind: drbn
        hidden: [24f12s4, 48f3s1, 128]
        start: *off_at_first
        training: *conv
        few_labels: *finetuned
      conv_rbm: {kind: rbm, hidden: [24f12s4], training: *brief, few_labels: *frozen}
  - <<: *digits
    job: hu-digits-ablations
    sample_steps: 100
    models:
      conv_drbn_small_filters: &ablation
        kind: drbn
        hidden: [8f5s3, 48f4s2, 128]
        start: *off_at_first
        training: *brief
        few_labels: *frozen
      conv_drbn_stride1: {<<: *ablation, hidden: [6f12s1, 48f7s5, 128]}
      conv_drbn_no_dense: {<<: *ablation, hidden: [24f12s4, 48f3s1]}
  - {<<: *horses, job: hu-horses, trained_on: all}
  - {<<: *horses, job: hu-horses-heldout, suffix: -heldout}
