# Laid over the Compose file: a small checkpoint disk, and a container from which to break it.
services:
  disk:
    image: nats:2.15-alpine
    entrypoint: [sleep, "86400"]
    network_mode: none
    # To remount the volume.
    cap_add: [SYS_ADMIN]
    security_opt: ["apparmor=unconfined"]
    volumes:
      - checkpoints:/checkpoints

volumes:
  checkpoints:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=16m,mode=1777"}
