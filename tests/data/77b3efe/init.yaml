# A first policy, written by `scohort init`. cohort.yaml(5) explains each field.
# Edit the quotas, try the result with `scohort check FILE` and
# `scohort plan --policy FILE`, and save it as cohort.yaml beside slurm.conf.
apiVersion: slurm-cohort/v1
kind: Settings
spec:
  mode: Enforce  # Observe only logs what the policy would do.
  # metricsFile: /var/lib/prometheus/node-exporter/cohort.prom
---
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
# Idle quota is shared by weight, and not by who came first.
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
---
# 32 gres/gpu on a[01-04]
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: a100}
---
# Its quota is an equal part of the nodes that it shares with others.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  cohortName: all  # Queues of one cohort lend each other their idle quota.
  preemption:
    reclaimWithinCohort: Any  # Or Never, to wait until borrowers end.
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources:
      - {name: gres/gpu, nominalQuota: 11}
---
# Its quota is an equal part of the nodes that it shares with others.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: all  # Queues of one cohort lend each other their idle quota.
  preemption:
    reclaimWithinCohort: Any  # Or Never, to wait until borrowers end.
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources:
      - {name: gres/gpu, nominalQuota: 11}
---
# Its quota is an equal part of the nodes that it shares with others.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: debug}
spec:
  cohortName: all  # Queues of one cohort lend each other their idle quota.
  preemption:
    reclaimWithinCohort: Any  # Or Never, to wait until borrowers end.
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources:
      - {name: gres/gpu, nominalQuota: 10}
