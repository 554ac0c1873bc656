# GTNet as its paper trains it.
# The paper gives no phase lengths, batch size or augmentation.
# RAFT is slow in loader workers, so first run: vsod flow data/DAVIS --method raft
seed_everything: 0

model:
  network:
    class_path: vsod.models.GTNet
    init_args:
      pretrained_backbone: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args: {iou: 0, ssim: 0}
  optimization:
    learning_rate: 1.0e-4
    decay_epochs: 25
    warmup_steps: 0
    weight_decay: 0
  phases:
    - name: motion
      epochs: 50
      subnetwork: {streams: motion}
      data:
        mix: {davis: 1}
    - name: appearance
      epochs: 50
      subnetwork: {streams: appearance}
      data:
        mix: {duts: 1}
    - name: both
      epochs: 50
      data:
        mix: {davis: 1}

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  batch_size: 8
  augmentation: {min_area: 1, max_stretch: 1, horizontal_flip: 0, color_jitter: 0}
  num_workers: 8

trainer:
  devices: 1
  check_val_every_n_epoch: 10
  default_root_dir: runs/gtnet-paper
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gtnet-paper
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
