# `accurate` as it ships: what two CPU cores can train in an hour.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GuidedViT
    init_args:
      pretrained_backbone: true
      input_size: 560
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  phases:
    - name: motion
      epochs: 2
      subnetwork: {streams: motion}
      data:
        mix: {davis: 1, duts: 2}
        batch_size: 12
        clips_per_epoch: 4000
        augmentation:
          invented_flow: 1
          scenes: {small: 0.2}
      optimization:
        learning_rate: 3.0e-3
    - name: coarse
      epochs: 8
      optimization:
        part_rates: {motion: 5.0e-4, decoder: 2.0e-3, modulator: 3.0e-3}
    # A short spell nearer the input size, where a step costs three times as much.
    - name: fine
      epochs: 3
      data:
        size: 420
        batch_size: 4
        clips_per_epoch: 1200
      optimization:
        learning_rate: 3.0e-4
        part_rates: {motion: 2.0e-4, decoder: 6.0e-4}
        warmup_steps: 30

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  mix: {davis: 1, duts: 3}
  size: 266
  batch_size: 8
  clips_per_epoch: 3000
  augmentation:
    min_area: 0.4
    # Frames are resized to a square, so portrait and landscape video differ by a stretch.
    max_stretch: 1.8
    scenes: {empty: 0.08, small: 0.15, distractor: 0.15}

trainer:
  # Two one-thread processes train faster than one with two threads.
  accelerator: cpu
  devices: 2
  strategy: ddp
  precision: bf16-mixed
  gradient_clip_val: 1.0
  # Scoring DAVIS val would take as long as two epochs.
  limit_val_batches: 0
  default_root_dir: runs/accurate
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/accurate
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
