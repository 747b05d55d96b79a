package restgateway

import (
	"context"

	"github.com/neap-stream/neap/internal/api"
)

func (g *gateway) GetActivity(context.Context, api.GetActivityRequestObject) (api.GetActivityResponseObject, error) {
	return nil, unanswered(0)
}

func (g *gateway) GetDiagnosis(context.Context, api.GetDiagnosisRequestObject) (api.GetDiagnosisResponseObject, error) {
	return nil, unanswered(0)
}

func (g *gateway) GetAdvice(context.Context, api.GetAdviceRequestObject) (api.GetAdviceResponseObject, error) {
	return nil, unanswered(0)
}
