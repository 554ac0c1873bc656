# `fast`, fine-tuned on the frames and masks in my_data, on any device and offline.
seed_everything: 0

model:
  weights: fast
  network:
    class_path: vsod.models.DCFNet
    init_args:
      backbone: mobilenetv3_large_100.ra_in1k
      width: 32
      input_size: 320
      output_stride: 32
      aspp_dilations: [2, 4, 6]
      temporal_stages: 2
      affinity: mean
      frame_change: true
      late_upsampling: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  optimization:
    learning_rate: 1.0e-4
    frozen: [backbone]

data:
  train: my_data
  clip_length: 2
  clips_per_epoch: 200

trainer:
  devices: 1
  max_epochs: 5
  gradient_clip_val: 1.0
  default_root_dir: runs/fine-tune
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/fine-tune
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
