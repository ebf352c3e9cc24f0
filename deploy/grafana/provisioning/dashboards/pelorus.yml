apiVersion: 1
providers:
  - name: Pelorus
    folder: Pelorus
    type: file
    options:
      path: $PELORUS_DASHBOARDS
