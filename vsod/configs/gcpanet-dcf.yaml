# GCPA+DCF on a ResNet-50, for one GPU: the still-image network, then its blocks.
# For GCPA+F with equal training, add --model.network.dcfm false and move runs/gcpanet-dcf away.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GCPANet
    init_args:
      backbone: resnet50.a1_in1k
      pretrained_backbone: true
      dcfm: true
  phases:
    - name: stills
      epochs: 6
      subnetwork: {dcfm: false}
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
        clip_length: 4
        batch_size: 8
        clips_per_epoch: 2400
      optimization:
        learning_rate: 5.0e-4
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
  default_root_dir: runs/gcpanet-dcf
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gcpanet-dcf
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
