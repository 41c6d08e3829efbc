#!/bin/bash
# Trains GPT-2 on two machines of eight GPUs each. From the checkout, after ./course build:
#
#   sbatch llm/parallel/slurm.sh SHARDS RUN_FOLDER [FLAGS...]
#
# Submit the same line again to go on from the last checkpoint.
# [region job]
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@300
set -eu
data=$1 run=$2
shift 2

start=(--preset gpt2 --data "$data" --shard-optimizer --out "$run" --overwrite)
if [[ -e $run/model.safetensors ]]; then start=(--resume "$run"); fi
srun --mpi=pmix --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  build/bin/05_gpt_mini train --device gpu "${start[@]}" "$@"
# [endregion]
