# The papers' protocols to the letter: 240 finetuned DBMs and 40 controls for Cho et al., and every
# model of Hu et al. docs/profiles.md explains the keys, and docs/paper-map.md says what we chose
# where a paper is silent.

resources: {mem_mb: 6000}

publish:
  mnist-dbm: cho-mnist-L2s-sh_rbm-seed0
  mnist-drbn: hu-mnist-drbn_3layer
  mnist-rbm: hu-mnist-rbm
  mnist-conv-drbn: hu-mnist-conv_drbn
  caltech101-dbm: cho-caltech101-L2s-sdae_rbm-seed0
  horses-drbn: hu-horses-drbn_2layer
  horses-conv-drbn: hu-horses-conv_drbn
  horses-shapebm: hu-horses-shapebm
  mnist-deep-dbm: cho-mnist-L4-sh_rbm-seed0
  caltech101-deep-dbm: cho-caltech101-L4-sdae_rbm-seed0

shared:
  # Cho et al., section 6.
  - &sgd
    {batch_size: 128, optimiser: sgd, schedule: inverse, half_life: 5000, momentum: 0, weight_decay: 0}
  - &pretraining {<<: *sgd, rate: 0.01}
  - &cast {name: cast, chains: 128, temperatures: 21, hottest: 0.9, gamma: 10, lag: 50}
  - &dbm
    <<: *sgd
    gradient: plain
    sampler: {<<: *cast, steps: 5}
    mean_field_sweeps: 30
    mean_field_start: random
  - &cho
    phases:
      sdae: {<<: *pretraining, masking: 0.2, dropout: 0.1, sparsity: 0.1, sparsity_cost: 0.01}
      dbn: {<<: *pretraining, gradient: enhanced, sampler: {name: cd, steps: 1}}
      sh: {<<: *pretraining, gradient: plain, sampler: {name: cd, steps: 1}}
      stage2: {<<: *pretraining, gradient: enhanced, sampler: {<<: *cast, steps: 1}}
      stage2_after_sh: {<<: *pretraining, gradient: plain, sampler: {<<: *cast, steps: 1}}
      finetuning: {<<: *dbm, rate: 0.0005}
      unpretrained: {<<: *dbm, rate: 0.001, length: 2}
      centred: {<<: *dbm, rate: 0.01, length: 2, gradient: centred}  # our control, at stage 2's rate
    architectures:
      L2s: [400, 100]
      L2: [500, 1000]
      L3: [500, 500, 1000]
      L4: [500, 500, 500, 1000]
    methods: [none, sdae_rbm, dbn_rbm, sh, sh_rbm, sh_fvbm, centred]
    ais: {chains: 128, steps: 20000}  # 20,001 temperatures
    sample_steps: 5000
    seeds: [0, 1, 2, 3, 4]

  # Hu et al., section 4. The paper gives PCD(5, 100) and the batch size. The rest is ours.
  - &pcd
    batch_size: 100
    sampler: {name: pcd, steps: 5, chains: 100}
    gradient: plain
    optimiser: sgd
    schedule: plateau
    momentum: 0
    weight_decay: 0
  - &dense {<<: *pcd, rate: 0.05, updates: 15000}
  - &conv {<<: *pcd, rate: 0.2, updates: 15000}
  - &off_at_first {scale: [0.01, 0.03], bias: -2}
  - &frozen {softmax_updates: 6000, softmax_rate: 0.001}
  - &finetuned {<<: *frozen, finetune_updates: 1000, finetune_rate: 0.0001}
  - &conv_drbn {kind: drbn, hidden: [64f12s2, 128f5s2, 512], start: *off_at_first, training: *conv}
  - &ablation {<<: *conv_drbn, few_labels: *frozen}
  - &horses
    dataset: horses
    sample_steps: 10000
    models:
      drbn_2layer: {kind: drbn, hidden: [500, 1000], training: {<<: *dense, updates: 2000}}
      conv_drbn: {<<: *conv_drbn, training: {<<: *conv, rate: 0.03, updates: 5000}}
      shapebm:
        kind: shapebm
        hidden: [500f18s14, 100]
        start: {pixel_bias: true}
        pretraining: {<<: *dense, updates: 2000}
        training:
          {<<: *dense, rate: 0.005, updates: 2000, mean_field_sweeps: 30, mean_field_start: upward}

cho:
  # 200 epochs of 469 batches, and 2,000 epochs of 33.
  - {<<: *cho, dataset: mnist, trained_on: train+valid, paper_updates: 93800, updates: 93800}
  - {<<: *cho, dataset: caltech101, paper_updates: 66000, updates: 66000}

hu:
  - dataset: mnist
    binarize: sample
    n_labels: [600, 3000, 6000]
    draws: 10
    sample_steps: 10000
    models:
      plain_fc: {kind: classifier, hidden: [], few_labels: *frozen}
      plain_mlp:
        kind: classifier
        hidden: [500, 500, 1000]
        start: {scale: fan}
        few_labels: {softmax_updates: 0, finetune_updates: 5000, finetune_rate: 0.001}
      rbm:
        kind: rbm
        hidden: [1000]
        training: *dense
        few_labels: *frozen
        ais: {chains: 128, steps: 20000}
      drbn_2layer: {kind: drbn, hidden: [500, 1000], training: *dense, few_labels: *frozen}
      drbn_3layer: {kind: drbn, hidden: [500, 500, 1000], training: *dense, few_labels: *finetuned}
      conv_drbn: {<<: *conv_drbn, few_labels: *finetuned}
      conv_rbm: {kind: rbm, hidden: [64f12s2], training: *conv, few_labels: *frozen}
      conv_drbn_small_filters: {<<: *ablation, hidden: [64f5s2, 128f5s2, 512]}
      conv_drbn_stride1: {<<: *ablation, hidden: [64f12s1, 128f5s2, 512]}
      conv_drbn_no_dense: {<<: *ablation, hidden: [64f12s2, 128f5s2]}
  - {<<: *horses, trained_on: all}
  - {<<: *horses, suffix: -heldout}
