# A condo cluster of 96 GPUs. Two labs have bought nodes, and the university owns the rest.
# Each lab can always have what it paid for, and everybody may use what stands idle.
#
#   PartitionName=DEFAULT Nodes=ALL
#   PartitionName=genomics AllowGroups=genomics
#   PartitionName=climate AllowGroups=climate
#   PartitionName=general Default=YES
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: genomics}
spec:
  cohortName: condo
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: any
      resources:
      # 8 GPUs are never lent, so that interactive work starts without waiting for a victim.
      - {name: gres/gpu, nominalQuota: 48, lendingLimit: 40}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: climate}
spec:
  cohortName: condo
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: any
      resources:
      - {name: gres/gpu, nominalQuota: 32}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: general}
spec:
  cohortName: condo
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors:
    - name: any
      resources:
      - {name: gres/gpu, nominalQuota: 16, borrowingLimit: 48}
---
apiVersion: slurm-cohort/v1
kind: Settings
spec:
  # A borrower in its last five minutes is left to finish.
  reclaimPatience: "5:00"
  # Interactive jobs cannot be requeued, so they stay within their queue's own quota.
  nonRequeueableJobs: NeverBorrow
