"""Drives a private cluster with a seeded mix of jobs and faults, and judges it by Slurm's own output."""
