# Two departments share 128 GPUs. Idle quota goes first to the other teams of the same department, and
# what is left over is split 2 to 1 between the departments.
#
#   university
#   |- engineering (16 for all its teams): vision 32, robotics 32
#   `- science: physics 32, biology 16
#
#   PartitionName=vision Nodes=ALL QOS=engineering AllowAccounts=vision
#   PartitionName=robotics Nodes=ALL QOS=engineering AllowAccounts=robotics
#   PartitionName=physics Nodes=ALL QOS=science AllowAccounts=physics
#   PartitionName=biology Nodes=ALL QOS=science AllowAccounts=biology
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata: {name: engineering}
spec:
  parentName: university
  fairSharing: {weight: 2}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - {name: any, resources: [{name: gres/gpu, nominalQuota: 16}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata: {name: science}
spec:
  parentName: university
---
apiVersion: v1
kind: List
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: vision}
  spec: &team
    preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
    resourceGroups:
    - coveredResources: [gres/gpu]
      flavors:
      - {name: any, resources: [{name: gres/gpu, nominalQuota: 32}]}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: robotics}
  spec: *team
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: physics}
  spec: *team
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: biology}
  spec:
    <<: *team
    resourceGroups:
    - coveredResources: [gres/gpu]
      flavors:
      - {name: any, resources: [{name: gres/gpu, nominalQuota: 16}]}
