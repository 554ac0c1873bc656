# DCFNet at the paper's width on a ResNet-50, with stills in every phase, for one GPU.
seed_everything: 0

model:
  network:
    class_path: vsod.models.DCFNet
    init_args:
      backbone: resnet50.a1_in1k
      pretrained_backbone: true
      affinity: mean
  phases:
    - name: stills
      epochs: 6
      subnetwork: {temporal_stages: 0}
      data:
        mix: {davis: 1, duts: 4}
        batch_size: 30
        clips_per_epoch: 10000
      optimization:
        part_rates: {backbone: 2.0e-4}
    - name: clips
      epochs: 2
      data:
        mix: {davis: 1, duts: 3}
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
  num_workers: 14

trainer:
  devices: 1
  precision: bf16-mixed
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 2
  default_root_dir: runs/dcfnet
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/dcfnet
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
