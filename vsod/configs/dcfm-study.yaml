# The DCFNet paper's Figure 9 in small, for two CPU cores.
# As it stands this is CPD+DCF. Add --model.network.dcfm false for CPD+F with equal training, and
# --model.network GCPANet for the other host. Move runs/dcfm-study away between runs.
seed_everything: 0

model:
  network:
    class_path: vsod.models.CPD
    init_args:
      backbone: mobilenetv3_large_100.ra_in1k
      pretrained_backbone: true
      width: 32
      input_size: 224
      dcfm: true
  loss:
    class_path: vsod.losses.HybridLoss
    init_args:
      ssim: 0
  phases:
    - name: stills
      epochs: 1
      subnetwork: {dcfm: false}
      data:
        mix: {duts: 1}
        clip_length: 1
        batch_size: 10
      optimization:
        learning_rate: 2.0e-3
        part_rates: {backbone: 4.0e-4}
    - name: clips
      epochs: 1
      data:
        mix: {davis: 1, duts: 1}
        clip_length: 4
        clips_per_epoch: 2400
      optimization:
        frozen: [backbone]

data:
  train:
    davis: data/DAVIS
    duts: data/DUTS-TR
  val: data/DAVIS

trainer:
  accelerator: cpu
  devices: 2
  strategy: ddp
  precision: bf16-mixed
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
  default_root_dir: runs/dcfm-study
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/dcfm-study
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
