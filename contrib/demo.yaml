# The demo's policy. vision and speech each own half of the cluster. robotics and students own nothing,
# and share what is idle 3 to 1. In slurm.conf, QOS=research makes the four partitions one cohort.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: a100}
spec:
  nodeLabels: {gpu: a100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {gpu: h100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - {name: a100, resources: [{name: gres/gpu, nominalQuota: 32}]}
    - {name: h100, resources: [{name: gres/gpu, nominalQuota: 32}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - {name: a100, resources: [{name: gres/gpu, nominalQuota: 32}]}
    - {name: h100, resources: [{name: gres/gpu, nominalQuota: 32}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: robotics}
spec:
  fairSharing: {weight: 3}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - {name: a100, resources: [{name: gres/gpu, nominalQuota: 0}]}
    - {name: h100, resources: [{name: gres/gpu, nominalQuota: 0}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: students}
spec:
  fairSharing: {weight: 1}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - {name: a100, resources: [{name: gres/gpu, nominalQuota: 0}]}
    - {name: h100, resources: [{name: gres/gpu, nominalQuota: 0}]}
