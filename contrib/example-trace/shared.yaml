# The same quotas in one cohort: idle GPUs are lent, and taken back when their owner returns.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: a100}
spec:
  nodeLabels: {gpu: a100}
---
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  cohortName: research
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources: [{name: gres/gpu, nominalQuota: 48}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: research
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources: [{name: gres/gpu, nominalQuota: 32}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: robotics}
spec:
  cohortName: research
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources: [{name: gres/gpu, nominalQuota: 24}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: genomics}
spec:
  cohortName: research
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: a100
      resources: [{name: gres/gpu, nominalQuota: 24}]
