# `accurate` for one H100: adapters in every block, more samples and larger frames.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GuidedViT
    init_args:
      pretrained_backbone: true
      adapted_blocks: 12
      input_size: 700
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  phases:
    - name: motion
      epochs: 1
      subnetwork: {streams: motion}
      data:
        mix: {davis: 1, duts: 2}
        size: 364
        clips_per_epoch: 12000
        augmentation:
          invented_flow: 1
          scenes: {small: 0.2}
      optimization:
        learning_rate: 3.0e-3
    - name: coarse
      epochs: 3
      optimization:
        part_rates: {motion: 5.0e-4, decoder: 2.0e-3, modulator: 3.0e-3}
    - name: fine
      epochs: 1
      data:
        mix: {davis: 1, duts: 1}
        size: 700
        batch_size: 16
        clips_per_epoch: 8000
      optimization:
        learning_rate: 3.0e-4

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  mix: {davis: 1, duts: 3}
  # Not 518, the one size at which timm leaves the position embedding as it is.
  size: 504
  batch_size: 32
  clips_per_epoch: 20000
  augmentation:
    min_area: 0.4
    max_stretch: 1.8
    scenes: {empty: 0.08, small: 0.15, distractor: 0.15}
  num_workers: 15

trainer:
  devices: 1
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 5
  num_sanity_val_steps: 0
  default_root_dir: runs/accurate-gpu
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/accurate-gpu
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
