apiVersion: slurm-cohort/v1
kind: Settings
spec:
  placement: BestFit
  victimOrder: LeastLostWork
  reclaimPatience: "0:30"
  nonRequeueableJobs: NeverBorrow
  queues:
  - {name: speech, defaultTopology: {mode: preferred, level: rack}}
---
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: fabric}
spec:
  levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: a100}
spec:
  nodeLabels: {gpu: a100}
---
apiVersion: v1
kind: List
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: vision}
  spec: &team
    cohortName: research
    preemption: {reclaimWithinCohort: Any}
    resourceGroups:
    - coveredResources: [gres/gpu]
      flavors:
      - {name: a100, resources: [{name: gres/gpu, nominalQuota: 16, borrowingLimit: 16}]}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: speech}
  spec: *team
