package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/store"
)

var (
	errKeysInName = errors.New("an s3:// name has no user, password or port: " +
		"set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL instead")
	errFolder  = errors.New("it is a folder; name a file in it")
	errChanged = errors.New("it changed while it was being read")
	errNoRange = errors.New("the server did not send the range of bytes that was asked for")
)

func codeOf(err error) string { return minio.ToErrorResponse(err).Code }

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || codeOf(err) == minio.NoSuchKey
}

// explain says what failed and why. It is no fs.PathError, whose name the writer of a local file would drop.
func (o object) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	cause := o.cause(err)
	if isOutage(err) {
		cause = fault.Marked(store.ErrUnavailable, cause)
	}
	return fmt.Errorf("%s %s: %w", action, o.name, cause)
}

// isOutage is true of an error that any other object would give too.
func isOutage(err error) bool {
	_, noAnswer := errors.AsType[*url.Error](err)
	codes := []string{minio.NoSuchBucket, "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken"}
	return noAnswer || slices.Contains(codes, codeOf(err)) || minio.ToErrorResponse(err).StatusCode == http.StatusServiceUnavailable
}

func (o object) cause(err error) error {
	if request, ok := err.(*url.Error); ok { //nolint:errorlint // one that is wrapped has been explained
		return fmt.Errorf("no answer from %s: %w", o.endpoint, request.Err)
	}
	switch answer := minio.ToErrorResponse(err); answer.Code {
	case "":
		return err
	case minio.NoSuchKey:
		return fs.ErrNotExist
	case minio.NoSuchBucket:
		return fmt.Errorf("%s has no bucket %s", o.endpoint, o.bucket)
	case minio.PreconditionFailed:
		return errChanged
	case minio.AccessDenied:
		return fmt.Errorf("%w: %s", fs.ErrPermission, o.quote(answer)+o.adviceOnAccess())
	case "InvalidAccessKeyId":
		return fmt.Errorf("%s does not know the access key (%s)", o.endpoint, answer.Code)
	case "SignatureDoesNotMatch":
		return fmt.Errorf("the secret key is not that of the access key (%s)", answer.Code)
	case "PermanentRedirect", minio.AuthorizationHeaderMalformed, minio.InvalidRegion:
		return fmt.Errorf("%s; set AWS_REGION to the bucket's region %s", o.quote(answer), answer.Region)
	default:
		return errors.New(o.quote(answer))
	}
}

func (s *server) adviceOnAccess() string {
	if s.credentials == nil {
		return "; no credentials were found, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	}
	return ""
}

// quote gives the server's own words, less any credentials that it repeats.
func (s *server) quote(answer minio.ErrorResponse) string {
	text := fmt.Sprintf("%s says %s: %s", s.endpoint, answer.Code, strings.TrimRight(answer.Message, ". \n"))
	value, _ := s.credentials.GetWithContext(nil) // they have just been used
	for _, secret := range []string{value.SessionToken, value.SecretAccessKey, value.AccessKeyID} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
