#!/usr/bin/env bash
# Train on one node's GPUs. With the environment that holds `narrative` active:
#
#   sbatch pipelines/train.slurm deaths.csv --out model --config accurate
#
# The arguments go to `narrative train`. Options before the script's name replace those below,
# as in `sbatch --gpus-per-node=4 ...`. A job that is pre-empted, or that nears its time limit,
# goes back in the queue, and the same command then resumes from its last finished piece.
#
#SBATCH --job-name=narrative-train
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append
set -euo pipefail

most_restarts=20 # a piece that outlasts the time limit would otherwise be tried for ever

requeue() {
  if ((${SLURM_RESTART_COUNT:-0} < most_restarts)); then
    scontrol requeue "$SLURM_JOB_ID"
  else
    echo "Stopped after $most_restarts restarts. Submit again with a longer --time." >&2
  fi
  kill $!
  exit 1
}
trap requeue USR1

# Networks are spread over the job's GPUs, and --devices lets one fine-tuning use them all.
# Training starts its own process for each GPU. Lightning leaves that to srun when it sees
# SLURM_NTASKS, so hide it. Bash handles a signal only while it waits, hence the background.
env -u SLURM_NTASKS -u SLURM_NTASKS_PER_NODE \
  narrative train "$@" --devices "${SLURM_GPUS_ON_NODE:-1}" &
wait $!
