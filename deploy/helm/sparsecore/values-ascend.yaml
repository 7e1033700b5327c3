# One Ascend 910B card for each server. The nodes need the driver, Ascend Device Plugin, and Ascend
# Docker Runtime, which puts the card and the driver in the container with no privilege or hostPath.

image:
  repository: sparsecore-ascend

config:
  backend: ascend

# A 910B is offered as Ascend910. `kubectl describe node` has the names of virtual slices.
primary:
  resources:
    limits: {huawei.com/Ascend910: 1, memory: 8Gi}
replicas:
  resources:
    limits: {huawei.com/Ascend910: 1, memory: 8Gi}

pod:
  # A card that is stuck gets 70 seconds to close.
  terminationGracePeriodSeconds: 100
  # The card's request is enough to find a node. To narrow the choice:
  # nodeSelector: {workerselector: dls-worker-node}
  # If the device plugin runs with -volcanoType=true:
  # schedulerName: volcano
  # If Ascend Docker Runtime is not the nodes' default, the RuntimeClass that names it:
  # runtimeClassName: ascend
