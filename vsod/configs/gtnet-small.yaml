# `gtnet-small`: GTNet's three phases on MobileNets, with DIS flow and stills in each.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GTNet
    init_args:
      backbone: mobilenetv3_large_100.ra_in1k
      pretrained_backbone: true
      flow_method: dis
      learned_gain: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  optimization:
    learning_rate: 1.5e-3
    part_rates:
      backbone: 3.0e-4
  phases:
    - name: motion
      epochs: 3
      subnetwork: {streams: motion}
      data:
        mix: {davis: 1, duts: 1}
        augmentation: {invented_flow: 1}
    - name: appearance
      epochs: 9
      subnetwork: {streams: appearance}
      data:
        mix: {davis: 1, duts: 9}
    - name: both
      epochs: 9
      data:
        mix: {davis: 1, duts: 3}
        size: 288
        batch_size: 8
        clips_per_epoch: 4000
      optimization:
        learning_rate: 6.0e-4
        part_rates:
          backbone: 2.0e-4
          modulators: 3.0e-3

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  # Below input_size: steps are cheaper, and DUTS's large objects come closer to those in videos.
  size: 256
  batch_size: 10
  clips_per_epoch: 5000

trainer:
  # Two one-thread processes train faster than one with two threads.
  accelerator: cpu
  devices: 2
  strategy: ddp
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 3
  num_sanity_val_steps: 0
  default_root_dir: runs/gtnet-small
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gtnet-small
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
