# CPD as its released script trains it.
# The rate falls once here, and not in every late epoch.
seed_everything: 0

model:
  network:
    class_path: vsod.models.CPD
    init_args:
      pretrained_backbone: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args: {iou: 0, ssim: 0}
  optimization:
    learning_rate: 1.0e-4
    decay_epochs: 50
    warmup_steps: 0
    weight_decay: 0
  phases:
    - epochs: 99

data:
  train:
    duts: data/DUTS-TR
  val: data/DAVIS
  batch_size: 10
  augmentation: {min_area: 1, max_stretch: 1, horizontal_flip: 0, color_jitter: 0}
  num_workers: 8

trainer:
  devices: 1
  gradient_clip_val: 0.5
  gradient_clip_algorithm: value
  check_val_every_n_epoch: 11
  default_root_dir: runs/cpd-paper
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/cpd-paper
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
