# GCPANet as its authors train it: 288x288 crops of 320x320 pictures, with SGD.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GCPANet
    init_args:
      pretrained_backbone: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args: {iou: 0, ssim: 0}
  optimization:
    sgd_momentum: 0.9
    learning_rate: 0.1
    part_rates: {backbone: 0.01}
    triangular: true
    weight_decay: 5.0e-4
  phases:
    - epochs: 30

data:
  train:
    duts: data/DUTS-TR
  val: data/DAVIS
  size: 288
  batch_size: 32
  augmentation: {min_area: 0.81, max_area: 0.81, max_stretch: 1, color_jitter: 0}
  num_workers: 8

trainer:
  devices: 1
  check_val_every_n_epoch: 10
  default_root_dir: runs/gcpanet-paper
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gcpanet-paper
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
