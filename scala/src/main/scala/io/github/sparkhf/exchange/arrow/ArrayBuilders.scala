package io.github.sparkhf.exchange.arrow

import io.github.sparkhf.types.BytesReader
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.NumberReader
import io.github.sparkhf.types.ScalarReader
import io.github.sparkhf.types.ValuePlan
import io.github.sparkhf.types.ValuePlan._

/** Chooses the Arrow layout in which `datasets` stores a feature. */
private object ArrayBuilders {

  def of(plan: ValuePlan): ArrayBuilder = plan match {
    case scalar: Scalar => ofScalar(scalar.dtype, scalar.converted)
    case struct: Struct => new StructColumn(struct.fields.map(field => (of(field.plan), field.ordinal)), struct.read)
    case Items(shape, element) => list(shape, new ArrayElements(shape, of(element)))
    case Entries(shape, key, value) => list(shape, new MapElements(shape, new EntryColumn(of(key), of(value))))
  }

  private def list(shape: ListShape, elements: Elements): ArrayBuilder = shape.length match {
    case Some(size) if !shape.isTensor => new FixedListColumn(size, elements)
    case _ => new ListColumn(shape.isLarge, elements)
  }

  private def ofScalar(dtype: DType, read: ScalarReader): ArrayBuilder = {
    def numbers(bits: Int) = new NumberColumn(bits / 8, read.asInstanceOf[NumberReader])
    def bytes = read.asInstanceOf[BytesReader]
    def strings(layout: DType.Layout) =
      if (layout == DType.View) new ViewColumn(bytes) else new BytesColumn(layout == DType.Large, bytes)
    dtype match {
      case DType.Null | _: DType.Unknown => new NullColumn
      case DType.Bool => new BooleanColumn(read.asInstanceOf[NumberReader])
      case DType.Whole(bits, _) => numbers(bits)
      case DType.Floating(bits) => numbers(bits)
      case time: DType.Temporal => numbers(time.bits)
      case DType.Text(layout) => strings(layout)
      case DType.Bytes(layout) => strings(layout)
      case DType.FixedBytes(width) => new FixedBytesColumn(width, bytes(_, _).getBytes)
      case DType.Exact(_, _, bits) =>
        new FixedBytesColumn(bits / 8, (from, at) => ScalarReader.decimalBytes(read.boxed(from, at), bits / 8).reverse)
    }
  }
}
