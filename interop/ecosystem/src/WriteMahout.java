import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.io.Text;
import org.apache.mahout.clustering.classify.WeightedPropertyVectorWritable;
import org.apache.mahout.clustering.classify.WeightedVectorWritable;
import org.apache.mahout.math.*;

/** WriteMahout FOLDER: one vector, [0, 1.5, 0, 0, -2.25], in each form that Mahout stores. */
public class WriteMahout {
  public static void main(String[] args) throws IOException {
    var dense = new DenseVector(new double[] {0, 1.5, 0, 0, -2.25});

    OneRecordEach.write(
        args[0] + "/vectors.seq",
        new VectorWritable(dense),
        new VectorWritable(dense, true),
        new VectorWritable(new RandomAccessSparseVector(dense)),
        new VectorWritable(new SequentialAccessSparseVector(dense)),
        new VectorWritable(new NamedVector(dense, "named")));
    OneRecordEach.write(args[0] + "/weighted.seq", new WeightedVectorWritable(0.75, dense));
    OneRecordEach.write(
        args[0] + "/weighted-property.seq",
        new WeightedPropertyVectorWritable(0.75, dense, Map.of(new Text("distance"), new Text("0.125"))));
  }
}
