package decode

func (k *integer) withVectors(decode stage) stage { return decode }
