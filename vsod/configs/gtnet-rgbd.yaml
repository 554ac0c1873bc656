# GTNet with depth in place of flow (appendix B.4).
# The paper gives no recipe for it, so this is its video recipe on the usual RGB-D training sets.
seed_everything: 0

model:
  network:
    class_path: vsod.models.GTNet
    init_args:
      pretrained_backbone: true
      guide: depth
  loss:
    class_path: vsod.losses.HybridLoss
    init_args: {iou: 0, ssim: 0}
  optimization:
    learning_rate: 1.0e-4
    decay_epochs: 25
    warmup_steps: 0
    weight_decay: 0
  phases:
    - name: depth
      epochs: 50
      subnetwork: {streams: motion}
    - name: appearance
      epochs: 50
      subnetwork: {streams: appearance}
    - name: both
      epochs: 50

data:
  train:
    nju2k: data/NJU2K_TRAIN
    nlpr: data/NLPR_TRAIN
  test: data/NJU2K_TEST
  mix: {nju2k: 2, nlpr: 1}
  batch_size: 8
  num_workers: 8

trainer:
  devices: 1
  limit_val_batches: 0
  default_root_dir: runs/gtnet-rgbd
  callbacks:
    - class_path: ModelCheckpoint
      init_args:
        dirpath: runs/gtnet-rgbd
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
