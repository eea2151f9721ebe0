package site

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/store"
)

// A backup is a zip file of:
//
//	format                 the store's format version
//	streams/NAME.json      a stream's configuration and state
//	streams/NAME.snapshot  the server's own snapshot of it
//	store/...              the files of the store folder

// backedUp are the streams in a backup, in the order in which they are taken. The first two hold marks
// of how far they have followed the last, and so must not be newer. Tasks are worked out again.
var backedUp = []string{"KV_counters", "KV_exchange", "KV_stamps", "KV_services"}

// leftOut are the patterns of the store's files that mean nothing after a restore.
var leftOut = []string{server.JetStreamStoreDir, formatFile, addressFile, clusterFile, "*.lock", "logs", "files/*/work", "lost+found", store.DraftPrefix + "*"}

// Backup writes the store as it is now, whether or not a manager is at work.
// The records are taken first, so any file that they refer to has been made by the time that the files are.
func (s *Site) Backup(ctx context.Context, w io.Writer) error {
	archive := zip.NewWriter(w)
	if err := addBytes(archive, formatFile, []byte(Format+"\n")); err != nil {
		return err
	}
	for _, name := range backedUp {
		if err := s.snapshot(ctx, archive, name); err != nil {
			return fmt.Errorf("backing up the stream %s: %w", name, err)
		}
	}
	if s.Folder != "" {
		if err := s.Folder.archive(ctx, archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addBytes(archive *zip.Writer, name string, content []byte) error {
	w, err := archive.Create(name)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

// call makes a request of JetStream that its client library has no method for.
func (s *Site) call(ctx context.Context, subject string, request []byte, response interface{ ToError() error }) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := s.Conn.RequestWithContext(ctx, subject, request)
	if err != nil || len(reply.Data) == 0 {
		return err
	}
	if err := json.Unmarshal(reply.Data, response); err != nil {
		return err
	}
	return response.ToError()
}

func (s *Site) snapshot(ctx context.Context, archive *zip.Writer, name string) error {
	// A cluster gives no answer to a request for a snapshot while the stream has no leader.
	if err := s.awaitLeader(ctx, name); errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	chunks, err := s.Conn.SubscribeSync(nats.NewInbox())
	if err != nil {
		return err
	}
	defer chunks.Unsubscribe() //nolint:errcheck // The connection's end would do the same.
	request, _ := json.Marshal(server.JSApiStreamSnapshotRequest{DeliverSubject: chunks.Subject, NoConsumers: true, CheckMsgs: true})
	var response server.JSApiStreamSnapshotResponse
	if err := s.call(ctx, fmt.Sprintf(server.JSApiStreamSnapshotT, name), request, &response); err != nil {
		return err
	}
	response.Config.Replicas = 1 // A backup is restored as the store of one server.
	description, err := json.Marshal(server.JSApiStreamRestoreRequest{Config: *response.Config, State: *response.State})
	if err = cmp.Or(err, addBytes(archive, "streams/"+name+".json", description)); err != nil {
		return err
	}
	w, err := archive.Create("streams/" + name + ".snapshot")
	for err == nil {
		var chunk *nats.Msg
		if chunk, err = chunks.NextMsg(patience); err != nil {
			break
		}
		if len(chunk.Data) == 0 {
			if status := chunk.Header.Get("Status"); status != "" && status != "204" {
				return errors.New("the server gave up: " + chunk.Header.Get("Description"))
			}
			return nil
		}
		if _, err = w.Write(chunk.Data); err == nil && chunk.Reply != "" {
			err = cmp.Or(ctx.Err(), chunk.Respond(nil))
		}
	}
	return err
}

// archive passes over a file that has gone meanwhile, as the records' later changes would have removed it.
func (f Folder) archive(ctx context.Context, archive *zip.Writer) error {
	folder := os.DirFS(string(f))
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		skipped := slices.ContainsFunc(leftOut, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
		switch {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case err == nil && !skipped && entry.Type().IsRegular():
			err = addFile(archive, folder, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return cmp.Or(err, ctx.Err())
	})
}

func addFile(archive *zip.Writer, folder fs.FS, name string) error {
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: "store/" + name, Modified: info.ModTime(), Method: zip.Deflate}
	header.SetMode(info.Mode())
	w, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(w, file)
	}
	return err
}

// Restore makes a store of a backup, in a folder that is missing or empty. Until it is whole, the folder is not a store.
func Restore(ctx context.Context, backup, folder string) error {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", backup, err)
	}
	defer archive.Close()
	version, err := fs.ReadFile(archive, formatFile)
	if err != nil {
		return fmt.Errorf("%s is not a backup that gvbsvc backup wrote", backup)
	}
	if err := cmp.Or(CheckFormat("the backup "+backup, string(version)), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	const draftName = "restoring"
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" && e.Name() != draftName }) {
		return fmt.Errorf("%s is not empty: stop its manager and move it aside, or give another --store", folder)
	}
	staging := filepath.Join(folder, draftName)
	defer os.RemoveAll(staging)
	if err := cmp.Or(os.Chmod(folder, 0o700), os.RemoveAll(staging)); err != nil {
		return err
	}
	draft, err := OpenFolder(ctx, staging)
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if name, found := strings.CutPrefix(file.Name, "store/"); found {
			if err := cmp.Or(ctx.Err(), draft.unpack(file, name)); err != nil {
				return fmt.Errorf("restoring %s: %w", name, err)
			}
		}
	}
	if err := draft.restoreStreams(ctx, archive); err != nil {
		return err
	}
	return draft.moveInto(folder)
}

func (f Folder) unpack(file *zip.File, name string) error {
	if !filepath.IsLocal(name) {
		return errors.New("the name leads out of the store")
	}
	content, err := file.Open()
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(f.Path(name)), 0o700)); err != nil {
		return err
	}
	defer content.Close()
	target, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, file.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, content)
	return errors.Join(err, target.Sync(), target.Close(), os.Chtimes(f.Path(name), time.Time{}, file.Modified))
}

func (f Folder) restoreStreams(ctx context.Context, archive fs.FS) error {
	s, err := Connect(ctx, Access{Store: string(f)})
	if err != nil {
		return err
	}
	defer s.Close()
	for _, name := range backedUp {
		description, err := fs.ReadFile(archive, "streams/"+name+".json")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = s.restoreStream(ctx, archive, name, description)
		}
		if err != nil {
			return fmt.Errorf("restoring the stream %s: %w", name, err)
		}
	}
	return nil
}

func (s *Site) restoreStream(ctx context.Context, archive fs.FS, name string, description []byte) error {
	snapshot, err := fs.ReadFile(archive, "streams/"+name+".snapshot")
	if err != nil {
		return err
	}
	var begun server.JSApiStreamRestoreResponse
	if err := s.call(ctx, fmt.Sprintf(server.JSApiStreamRestoreT, name), description, &begun); err != nil {
		return err
	}
	// An empty chunk ends the snapshot.
	for _, chunk := range append(slices.Collect(slices.Chunk(snapshot, 128<<10)), nil) {
		if err := s.call(ctx, begun.DeliverSubject, chunk, &server.JSApiStreamCreateResponse{}); err != nil {
			return err
		}
	}
	return nil
}

// moveInto moves the format file last, as that is what makes a folder a store.
func (f Folder) moveInto(folder string) error {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if err == nil && entry.Name() != formatFile {
			err = os.Rename(f.Path(entry.Name()), filepath.Join(folder, entry.Name()))
		}
	}
	if err != nil {
		return err
	}
	return Folder(folder).Write(formatFile, []byte(Format+"\n"))
}
