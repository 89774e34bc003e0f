"""Where quota is ample, a request is accepted, sized and started as under Slurm's own plugins."""
