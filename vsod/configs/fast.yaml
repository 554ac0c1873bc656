# `fast`: a small DCFNet, first in its still-image form and then with its temporal blocks.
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
      # A block on the finest stage would cost a fifth of the speed.
      temporal_stages: 3
      affinity: mean
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  phases:
    - name: stills
      epochs: 18
      subnetwork: {temporal_stages: 0}
      data:
        mix: {davis: 1, duts: 4}
        # Below input_size: steps are cheaper, and DUTS's large objects come closer to those in videos.
        size: 256
        batch_size: 10
        clips_per_epoch: 10000
      optimization:
        learning_rate: 1.5e-3
        part_rates: {backbone: 3.0e-4}
        warmup_steps: 100
    - name: clips
      epochs: 6
      data:
        mix: {davis: 1, duts: 3}
        clip_length: 3
        batch_size: 8
        clips_per_epoch: 2400
      optimization:
        learning_rate: 2.0e-4
        part_rates: {temporal: 1.0e-3}
        frozen: [backbone]

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS

trainer:
  # Two one-thread processes train faster than one with two threads.
  accelerator: cpu
  devices: 2
  strategy: ddp
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 3
  num_sanity_val_steps: 0
  default_root_dir: runs/fast
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/fast
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
