# DCFNet as its authors train it.
# They give no length for the first phase. The second follows their released script, which uses
# DAVIS alone where the paper says all the video sets.
seed_everything: 0

model:
  network:
    class_path: vsod.models.DCFNet
    init_args:
      pretrained_backbone: true
  phases:
    - name: stills
      epochs: 60
      subnetwork: {temporal_stages: 0}
      data:
        mix: {duts: 5, davis: 1, davsod: 3, vos: 2}
        batch_size: 10
      optimization:
        learning_rate: 1.0e-5
        decay_epochs: 30
        warmup_steps: 0
        weight_decay: 0
    - name: clips
      epochs: 151
      data:
        mix: {davis: 1}
        batch_size: 1
        # Their clips start at every third frame.
        clips_per_epoch: 693
      optimization:
        learning_rate: 1.0e-6
        part_rates: {temporal: 1.0e-5}
        fixed_statistics: [backbone, aspp, fusion, decoder, head]
        decay_epochs: 40
        warmup_steps: 0
        weight_decay: 1.0e-4
        decoupled_decay: false

data:
  train:
    duts: data/DUTS-TR
    davis: data/DAVIS
    davsod: data/DAVSOD
    vos: data/VOS
  val: data/DAVIS
  augmentation: {min_area: 0.7, vertical_flip: 0.5, color_jitter: 0}
  num_workers: 8

trainer:
  devices: 1
  check_val_every_n_epoch: 10
  default_root_dir: runs/dcfnet-paper
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/dcfnet-paper
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
