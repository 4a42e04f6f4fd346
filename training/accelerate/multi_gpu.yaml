# Several GPUs of one machine. Give their number with `accelerate launch --num_processes N`.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
gpu_ids: all
mixed_precision: "no"
