# The first step towards `fast`: its still-image form, on single pictures. fast.yaml follows.
seed_everything: 0

model:
  network:
    class_path: vsod.models.DCFNet
    init_args:
      backbone: mobilenetv3_large_100.ra_in1k
      pretrained_backbone: true
      width: 32
      input_size: 320
      output_stride: 32
      aspp_dilations: [2, 4, 6]
      temporal_stages: 0
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  optimization:
    learning_rate: 1.5e-3
    part_rates:
      backbone: 3.0e-4
    warmup_steps: 100

data:
  class_path: vsod.data.DAVISDataModule
  init_args:
    root: data/DAVIS
    stills_root: data/DUTS-TR
    stills_per_clip: 4
    clip_length: 1
    # Below input_size: steps are cheaper, and DUTS's large objects come closer to those in videos.
    size: 256
    batch_size: 10
    clips_per_epoch: 10000

trainer:
  # Two one-thread processes train faster than one with two threads.
  accelerator: cpu
  devices: 2
  strategy: ddp
  max_epochs: 18
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 3
  num_sanity_val_steps: 0
  default_root_dir: runs/fast-stills
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/fast-stills
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
