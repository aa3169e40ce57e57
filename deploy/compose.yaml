# A coordinator on localhost:7400 and a pool, from the image of images/Containerfile.
name: quarry

x-quarry: &quarry
  image: ${QUARRY_IMAGE:-quarry}
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-administrator: &administrator
  QUARRY_SERVER: server:7400
  QUARRY_TOKEN_FILE: /var/lib/quarry/token
  QUARRY_CA_FILE: /var/lib/quarry/tls/cert.pem

services:
  certificate:
    <<: *quarry
    command:
      - sh
      - -ec
      - test -s /var/lib/quarry/tls/cert.pem || quarry certificate server localhost --out /var/lib/quarry/tls
    volumes: [state:/var/lib/quarry]

  server:
    <<: *quarry
    command:
      - quarry-server
      - --state=/var/lib/quarry
      - --listen=0.0.0.0:7400
      - --tls-cert=/var/lib/quarry/tls/cert.pem
      - --tls-key=/var/lib/quarry/tls/key.pem
    environment: *administrator
    ports: ["127.0.0.1:7400:7400"]
    volumes: [state:/var/lib/quarry]
    healthcheck:
      test: [CMD, quarry, pools]
      interval: 5s
    restart: unless-stopped
    depends_on:
      certificate: {condition: service_completed_successfully}

  # Pools see a token of their own, and neither the administrator's nor the certificate's key.
  access:
    <<: *quarry
    command:
      - sh
      - -ec
      - |
        cd /var/lib/quarry-access
        cp /var/lib/quarry/tls/cert.pem .
        test -s token || quarry token create --role worker compose --out token
    environment: *administrator
    volumes: [state:/var/lib/quarry:ro, access:/var/lib/quarry-access]
    depends_on:
      server: {condition: service_healthy}

  # One rank with a thread for each core. With no mpirun in between, SIGTERM reaches it.
  worker:
    <<: *quarry
    command: [quarry-worker]
    environment:
      QUARRY_SERVER: server:7400
      QUARRY_TOKEN_FILE: /var/lib/quarry-access/token
      QUARRY_CA_FILE: /var/lib/quarry-access/cert.pem
      OMPI_MCA_ess_singleton_isolated: "1"
    volumes: [access:/var/lib/quarry-access:ro]
    stop_grace_period: 5m
    restart: unless-stopped
    depends_on:
      access: {condition: service_completed_successfully}

volumes:
  state:
  access:
