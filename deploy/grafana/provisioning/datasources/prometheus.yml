apiVersion: 1
datasources:
  - name: Pelorus Prometheus
    uid: pelorus-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
