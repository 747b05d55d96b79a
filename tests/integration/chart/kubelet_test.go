//go:build integration

package chart

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/neap-stream/neap/tests/harness"
)

// node stands in for a kubelet: it runs a pod template's command as a process. A process has neither
// a file system nor an address of its own, so mounted paths become folders, and the port a free one.
type node struct {
	release
	sandbox *harness.Sandbox
	// claims has a folder for each persistent volume claim.
	claims string
}

// pod is a running container.
type pod struct {
	*harness.Process
	spec containerSpec
}

func newNode(r release) node {
	claims := r.t.TempDir() // Made first, so that it is deleted after the processes have ended.
	return node{release: r, claims: claims, sandbox: harness.NewSandbox(r.t)}
}

var variableReference = regexp.MustCompile(`\$\$|\$\(\w+\)`)

func (n node) start(service string) pod {
	n.t.Helper()
	template := n.pod(service)
	spec := template.Containers[0]
	folders := map[string]string{"/data": n.t.TempDir()} // The image has this one.
	for _, mounted := range spec.VolumeMounts {
		for _, source := range template.Volumes {
			if source.Name == mounted.Name {
				folders[mounted.MountPath] = filepath.Join(n.prepare(source), mounted.SubPath)
				harness.Must(n.t, os.MkdirAll(folders[mounted.MountPath], 0o755))
			}
		}
	}

	env := n.environment(spec)
	var args []string
	for _, arg := range spec.Args[1:] {
		flag, value, hasValue := strings.Cut(expand(arg, env), "=")
		switch {
		case flag == "--listen":
			requireEqual(n.t, service+"'s address", value, fmt.Sprintf(":%d", spec.Ports[0].ContainerPort))
			args = append(args, flag, harness.FreePort)
		case hasValue:
			args = append(args, flag+"="+n.relocate(value, folders))
		default:
			args = append(args, flag)
		}
	}
	n.sandbox.Env = nil
	for name, value := range env {
		n.sandbox.Env = append(n.sandbox.Env, name+"="+n.relocate(value, folders))
	}
	return pod{Process: n.sandbox.Start(spec.Args[0], args...), spec: spec}
}

func expand(text string, env map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		return cmp.Or(env[strings.Trim(reference, "$()")], reference)
	})
}

func (n node) environment(spec containerSpec) map[string]string {
	env := map[string]string{}
	for _, source := range spec.EnvFrom {
		for key, value := range n.secret(source.SecretRef.Name) {
			env[source.Prefix+key] = value
		}
	}
	for _, variable := range spec.Env {
		switch from := variable.ValueFrom; {
		case from.SecretKeyRef != nil:
			env[variable.Name] = n.secretValue(*from.SecretKeyRef)
		case from.FieldRef != nil:
			requireEqual(n.t, variable.Name+"'s field", from.FieldRef.FieldPath, "status.podIP")
			env[variable.Name] = "127.0.0.1"
		default:
			env[variable.Name] = expand(variable.Value, env)
		}
	}
	return env
}

func (n node) relocate(value string, folders map[string]string) string {
	if !filepath.IsAbs(value) {
		return value
	}
	for mounted, folder := range folders {
		if rest, within := strings.CutPrefix(value+"/", mounted+"/"); within {
			return filepath.Join(folder, rest)
		}
	}
	n.t.Fatalf("nothing is mounted at %s", value)
	return ""
}

// prepare returns the folder of a volume.
func (n node) prepare(source volume) string {
	switch {
	case source.PersistentVolumeClaim != nil:
		return filepath.Join(n.claims, source.PersistentVolumeClaim.ClaimName)
	case source.Secret != nil:
		return n.project(n.secret(source.Secret.SecretName), *source.Secret)
	case source.ConfigMap != nil:
		found, err := fetch[struct{ Data map[string]string }](n.t, n.server.endpoint, n.path("api/v1", "configmaps/"+source.ConfigMap.Name))
		harness.Must(n.t, err)
		return n.project(found.Data, *source.ConfigMap)
	}
	return n.t.TempDir()
}

// project lays files out as a kubelet does: each name at the top is a link into a hidden folder.
func (n node) project(data map[string]string, wanted projection) string {
	files := data
	if len(wanted.Items) > 0 {
		files = map[string]string{}
		for _, item := range wanted.Items {
			if files[item.Path] = data[item.Key]; data[item.Key] == "" {
				n.t.Fatalf("%s has no key %s", wanted.Name+wanted.SecretName, item.Key)
			}
		}
	}
	folder := n.t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, "..data", name)
		harness.Must(n.t, os.MkdirAll(filepath.Dir(path), 0o755))
		harness.Must(n.t, os.WriteFile(path, []byte(content), 0o644))
	}
	tops, err := os.ReadDir(filepath.Join(folder, "..data"))
	harness.Must(n.t, err)
	for _, top := range tops {
		harness.Must(n.t, os.Symlink(filepath.Join("..data", top.Name()), filepath.Join(folder, top.Name())))
	}
	return folder
}

// address reads a log of either format.
func (p pod) address() string { return p.AwaitLog(`listen"?[=:]"?(127\.0\.0\.1:\d+)\D`) }

// awaitProbes makes each of a pod's probes as a kubelet does, with no token and no check of a certificate.
func (n node) awaitProbes(p pod) {
	n.t.Helper()
	for _, probe := range []probe{p.spec.StartupProbe, p.spec.LivenessProbe, p.spec.ReadinessProbe} {
		get := probe.HTTPGet
		requireEqual(n.t, "the probe's port", get.Port, p.spec.Ports[0].Name)
		endpoint{url: strings.ToLower(get.Scheme) + "://" + p.address(), tls: &tls.Config{InsecureSkipVerify: true}}.await(n.t, p.Process, get.Path)
	}
}

// startAll starts one pod of each service, and waits until they are ready.
func (n node) startAll() map[string]pod {
	n.t.Helper()
	pods := map[string]pod{}
	for _, service := range services {
		pods[service] = n.start(service)
	}
	for _, started := range pods {
		n.awaitProbes(started)
	}
	return pods
}
