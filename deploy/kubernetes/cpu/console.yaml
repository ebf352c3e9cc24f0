apiVersion: v1
kind: Service
metadata:
  name: pelorus-console
spec:
  selector: { app.kubernetes.io/name: pelorus, app.kubernetes.io/component: worker }
  ports:
    - { name: http, port: 9464, targetPort: http }
