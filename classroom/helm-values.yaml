# Values for version 4.4.0 of JupyterHub's Helm chart, for 300 learners. They have not been tried on a cluster.
# docs/teaching.en.md has the calculation. Add your institution's login under `hub.config`, and HTTPS under `proxy`.
#
# That chart runs JupyterHub 5.5.0, and a learner's server needs the hub's major version. In a checkout of the course:
#
#   docker build --build-arg IMAGE="$(dagschool classroom build)" --tag REGISTRY/dagschool-classroom:TAG - < classroom/helm.Dockerfile
#   docker push REGISTRY/dagschool-classroom:TAG
#   helm upgrade --install dagschool jupyterhub --repo https://hub.jupyter.org/helm-chart/ --version 4.4.0 --values classroom/helm-values.yaml
#
# Give nobody access to others' servers unless each user has a subdomain: see docs/hub-security.md.

hub:
  concurrentSpawnLimit: 100
  config:
    JupyterHub:
      # Without this line the chart accepts any password. Give this authenticator its addresses and allowed users.
      authenticator_class: generic-oauth
    Spawner:
      disable_user_config: true
      http_timeout: 300

singleuser:
  image:
    name: REGISTRY/dagschool-classroom
    tag: TAG
  cmd: [python, -m, dagschool.classroom.learner]
  uid: 1000
  fsGid: 1000
  extraEnv:
    DAGSCHOOL_LANG: ar
  storage:
    homeMountPath: /home/learner
    capacity: 1Gi
  memory:
    guarantee: 1G
    limit: 3G
  cpu:
    guarantee: 0.25
