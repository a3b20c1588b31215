package script

func (r *Runtime) speedUpText() {}
