# `fast`: a small DCFNet, in its still-image form, with motion, and then with DCFM.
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
      # Blocks on the two finer stages would cost a quarter of the speed.
      temporal_stages: 2
      affinity: mean
      frame_change: true
      late_upsampling: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  phases:
    - name: stills
      epochs: 18
      subnetwork: {temporal_stages: 0, frame_change: false}
      data:
        mix: {davis: 1, duts: 4}
        # Below input_size: steps are cheaper, and DUTS's large objects come closer to those in videos.
        size: 256
        clip_length: 1
        batch_size: 10
        clips_per_epoch: 10000
      optimization:
        learning_rate: 1.5e-3
        part_rates: {backbone: 3.0e-4}
        warmup_steps: 100
    - name: motion
      epochs: 10
      subnetwork: {temporal_stages: 0}
      data:
        size: 256
        clips_per_epoch: 4800
        augmentation: &scenes
          min_area: 0.4
          # Frames are resized to a square, so portrait and landscape video differ by a stretch.
          max_stretch: 1.8
          # The other stills stay still, like a lone picture.
          animation: 0.85
          drift: 0
          scenes: {empty: 0.08, small: 0.12, distractor: 0.15}
      optimization:
        learning_rate: 8.0e-4
        part_rates: {backbone: 2.5e-4, change: 3.0e-3}
    - name: clips
      epochs: 3
      data:
        clips_per_epoch: 3200
        augmentation: *scenes
      optimization:
        learning_rate: 2.0e-4
        part_rates: {backbone: 5.0e-5, temporal: 1.0e-3}
    # So many empty scenes make a network drop objects that are small, still or fill the frame.
    - name: hard-cases
      epochs: 16
      data:
        clips_per_epoch: 3200
        augmentation:
          <<: *scenes
          min_area: 0.2
          animation: 0.75
          freeze: 0.25
          scenes: {empty: 0.04, small: 0.07, distractor: 0.12, distant: 0.2}
      optimization:
        learning_rate: 5.0e-4
        part_rates: {backbone: 1.2e-4, change: 1.5e-3, temporal: 1.0e-3}

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS
  mix: {davis: 1, duts: 3}
  clip_length: 2
  batch_size: 8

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
