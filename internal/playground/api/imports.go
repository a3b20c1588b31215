package api

import "io/fs"

// imports answers POST /api/imports, whose body is a Program, with {"imports": files}: what that
// needs in its Imports to run anywhere.
func imports(s *stream, request Program) {
	if program := s.compile(request); program != nil {
		files := program.Files()
		delete(files, program.Name())
		s.send("imports", files)
	}
}

func (p Program) readImport(path string) ([]byte, error) {
	if text, ok := p.Imports[path]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}
