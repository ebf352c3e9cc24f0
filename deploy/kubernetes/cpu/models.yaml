apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pelorus-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 5Gi }
