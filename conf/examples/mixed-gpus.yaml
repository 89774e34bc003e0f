# 32 H100 and 64 A100 GPUs. Training prefers the H100s and will borrow them. Research uses up its own
# quota, of either type, before it borrows, so that fewer of its jobs are preempted.
#
#   NodeName=h[01-04] Gres=gpu:h100:8 CPUs=64 RealMemory=1048576 Features=h100
#   NodeName=a[01-08] Gres=gpu:a100:8 CPUs=64 RealMemory=524288 Features=a100
#   PartitionName=training Nodes=ALL QOS=ml
#   PartitionName=research Nodes=ALL QOS=ml
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {gpu: h100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: a100}
spec:
  nodeLabels: {gpu: a100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: training}
spec:
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  # CPUs and memory are covered too, so that nobody can strand another's GPUs by using up their nodes.
  - coveredResources: [gres/gpu, cpu, memory]
    flavors:
    - name: h100
      resources:
      - {name: gres/gpu, nominalQuota: 24}
      - {name: cpu, nominalQuota: 192}
      - {name: memory, nominalQuota: 3Ti}
    - name: a100
      resources:
      - {name: gres/gpu, nominalQuota: 16}
      - {name: cpu, nominalQuota: 128}
      - {name: memory, nominalQuota: 1Ti}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: research}
spec:
  preemption: {reclaimWithinCohort: Any}
  flavorFungibility: {whenCanBorrow: TryNextFlavor}
  resourceGroups:
  - coveredResources: [gres/gpu, cpu, memory]
    flavors:
    - name: a100
      resources:
      - {name: gres/gpu, nominalQuota: 48}
      - {name: cpu, nominalQuota: 384}
      - {name: memory, nominalQuota: 3Ti}
    - name: h100
      resources:
      - {name: gres/gpu, nominalQuota: 8}
      - {name: cpu, nominalQuota: 64}
      - {name: memory, nominalQuota: 1Ti}
