# The paper-size GTNet on the recipe of gtnet-small.yaml, for one GPU.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GTNet
    init_args:
      backbone: resnet50.a1_in1k
      pretrained_backbone: true
      flow_method: dis
      learned_gain: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  optimization:
    learning_rate: 1.0e-3
    part_rates: {backbone: 2.0e-4}
  phases:
    - name: motion
      epochs: 2
      subnetwork: {streams: motion}
      data:
        mix: {davis: 1, duts: 1}
        augmentation: {invented_flow: 1}
    - name: appearance
      epochs: 6
      subnetwork: {streams: appearance}
      data:
        mix: {davis: 1, duts: 9}
    - name: both
      epochs: 6
      data:
        mix: {davis: 1, duts: 3}
      optimization:
        learning_rate: 5.0e-4
        part_rates: {backbone: 1.0e-4, modulators: 3.0e-3}

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  batch_size: 32
  clips_per_epoch: 10000
  num_workers: 14

trainer:
  devices: 1
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 2
  default_root_dir: runs/gtnet
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gtnet
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
