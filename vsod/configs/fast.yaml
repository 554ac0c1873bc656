# `fast`: temporal blocks join the network from fast-stills.yaml, and it trains on clips.
seed_everything: 0

model:
  weights: runs/fast-stills/last.ckpt
  network:
    class_path: vsod.models.DCFNet
    init_args:
      backbone: mobilenetv3_large_100.ra_in1k
      width: 32
      input_size: 320
      output_stride: 32
      aspp_dilations: [2, 4, 6]
      # A block on the finest stage would cost a fifth of the speed.
      temporal_stages: 3
      affinity: mean
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  optimization:
    learning_rate: 2.0e-4
    part_rates:
      temporal: 1.0e-3
    frozen: [backbone]

data:
  class_path: vsod.data.DAVISDataModule
  init_args:
    root: data/DAVIS
    stills_root: data/DUTS-TR
    stills_per_clip: 3
    clip_length: 3
    batch_size: 8
    clips_per_epoch: 2400
    seed: 1

trainer:
  accelerator: cpu
  devices: 2
  strategy: ddp
  max_epochs: 6
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 2
  num_sanity_val_steps: 0
  default_root_dir: runs/fast
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/fast
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
