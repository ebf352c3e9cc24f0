apiVersion: apps/v1
kind: Deployment
metadata:
  name: pelorus
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: pelorus, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: pelorus, app.kubernetes.io/component: worker }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pelorus
          image: registry.example/pelorus:cpu
          args: [run, --config=/etc/pelorus/pelorus.toml]
          envFrom:
            - secretRef: { name: pelorus }
          ports:
            - { name: http, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/pelorus, readOnly: true }
            - { name: models, mountPath: /models, readOnly: true }
      volumes:
        - name: config
          configMap: { name: pelorus }
        - name: models
          persistentVolumeClaim: { claimName: pelorus-models, readOnly: true }
