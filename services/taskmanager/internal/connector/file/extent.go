package file

// Size implements [connector.Sized], in bytes as they are stored.
func (s *source) Size(split string) (float64, error) {
	in, err := locate(s.within, s.path)
	if err != nil {
		return 0, err
	}
	name, ok := in.fileOf(split)
	if !ok {
		return 0, nil
	}
	opened, err := s.openContent(name)
	if err != nil {
		return 0, err
	}
	return float64(opened.info.Size()), opened.file.Close()
}

// Share implements [connector.Advancing]. The position counts text, and so runs ahead of a compressed file;
// what has been fetched runs ahead of any by a buffer.
func (r *reader) Share() float64 {
	return float64(min(r.records.Position().Offset, r.content.fetched)) / float64(max(1, r.content.info.Size()))
}
