//go:build integration

package chart

import "encoding/json"

// These are the parts of Kubernetes objects that the tests read.

type object[Spec any] struct {
	Metadata metadata
	Spec     Spec
}

type metadata struct {
	Name       string
	Generation int
	Labels     map[string]string
}

type selector struct{ MatchLabels map[string]string }

type secretKey struct {
	Name, Key string
	Optional  bool
}

type deploymentSpec struct {
	Replicas int
	Template object[json.RawMessage]
}

type podSpec struct {
	EnableServiceLinks            *bool
	TerminationGracePeriodSeconds int
	NodeSelector                  map[string]string
	TopologySpreadConstraints     []struct {
		TopologyKey   string
		LabelSelector selector
	}
	Containers []containerSpec
	Volumes    []volume
}

type containerSpec struct {
	Image string
	Args  []string
	Env   []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef *secretKey
			FieldRef     *struct{ FieldPath string }
		}
	}
	EnvFrom []struct {
		Prefix    string
		SecretRef struct{ Name string }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []mount
	StartupProbe, LivenessProbe, ReadinessProbe probe
}

type mount struct{ Name, MountPath, SubPath string }

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string }
}

type volume struct {
	Name                  string
	Secret, ConfigMap     *projection
	PersistentVolumeClaim *struct{ ClaimName string }
}

type projection struct {
	Name, SecretName string
	Items            []struct{ Key, Path string }
}

type networkPolicySpec struct {
	PodSelector selector
	Ingress     []struct {
		Ports []struct{ Port int }
		From  []struct{ PodSelector, NamespaceSelector selector }
	}
}

type podMonitorSpec struct {
	Selector            selector
	PodMetricsEndpoints []struct {
		Port, Path, Scheme string
		Authorization      struct{ Credentials secretKey }
		TLSConfig          struct {
			ServerName string
			CA         struct{ Secret secretKey }
		}
	}
}

type scaledObjectSpec struct {
	ScaleTargetRef struct{ Name string }
	Triggers       []struct {
		Metadata          map[string]string
		AuthenticationRef struct{ Name string }
	}
}

type triggerAuthenticationSpec struct {
	SecretTargetRef []struct{ Parameter, Name, Key string }
}
