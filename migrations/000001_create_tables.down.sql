DROP TABLE checkpoints, scheduler_states, jobs, leases;
